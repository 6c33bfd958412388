"""The models behind the protocols. Importing this package loads no model library."""
