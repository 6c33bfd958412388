"""The steps of the pipeline, one to a file. They see the backends' protocols only."""
