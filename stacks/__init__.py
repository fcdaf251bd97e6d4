"""The CDK stacks. `*_stack.py` compose; every other module is one part or one helper."""
