"""Many images: finding them, the run file, exports, Ray."""
