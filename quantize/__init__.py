"""AWQ calibration, the quality gate and the SageMaker job. `mangaassist quantize` runs each entry point:

- `quantize.prepare`, in the CLI's environment, checks the layers and turns text into samples;
- `quantize.run`, in a back end's environment, quantizes and measures;
- `quantize.submit`, in the SageMaker SDK's environment, starts a job that runs `job.sh`.
"""
