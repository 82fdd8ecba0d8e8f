"""From a dataset to a model: fitting, cross-validation and scores."""
