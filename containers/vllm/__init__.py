"""The model container: a launcher that puts SageMaker's contract in front of vLLM."""
