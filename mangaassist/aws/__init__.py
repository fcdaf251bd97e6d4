"""Asyncio calls to AWS for the paths where a thread and boto3 per call cost too much."""
