"""vLLM's server, with a quicker first start: `python -m cpu_server`."""

if __name__ == "__main__":
    from vllm.entrypoints.launchers.api_server.entry import main
    from vllm.model_executor.models import registry

    # vLLM imports itself anew in a process of its own to look at a model's class, only to keep CUDA out.
    registry._run_in_subprocess = lambda inspect: inspect()
    main()
