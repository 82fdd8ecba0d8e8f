"""Tables in and out: CSV files and DataFrames to arrays, and predictions to CSV."""
