"""The servers that stand in for AWS's services, and a scripted one for vLLM."""
