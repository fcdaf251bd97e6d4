"""Plain words for the failures of AWS calls and files that any command can meet."""

from botocore import exceptions as aws

from mangaassist.cli.context import LOCAL


def explain(error: Exception, environment: str) -> str | None:
    """What went wrong and what to do, or None for a fault of our own."""
    match error:
        case aws.NoCredentialsError() | aws.PartialCredentialsError() | aws.TokenRetrievalError():
            return f"No usable AWS credentials for {environment}. Set AWS_PROFILE, or run `aws sso login`."
        case aws.ConnectionError() | aws.HTTPClientError() if environment == LOCAL:
            return "The local deployment does not answer. See `mangaassist status`, or run `mangaassist up`."
        case aws.ClientError():
            detail = error.response.get("Error", {})
            return (
                f"AWS refused {error.operation_name} ({detail.get('Code')}): {detail.get('Message')}\n"
                f"`mangaassist --env {environment} {'status' if environment == LOCAL else 'doctor'}` "
                "checks the usual causes."
            )
        case aws.BotoCoreError():
            return f"AWS could not be called: {error}. Check the network and your AWS profile."
        case OSError(filename=filename, strerror=reason) if filename:
            return f"{filename}: {reason}. Check the path, its permissions and the free disk space."
    return None
