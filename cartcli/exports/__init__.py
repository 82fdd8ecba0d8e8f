"""The model in other languages: JSON, SQL and Python."""
