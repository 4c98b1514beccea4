"""The public functions and estimators, which wire the layers below together."""
