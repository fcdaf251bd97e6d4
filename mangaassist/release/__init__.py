"""From a checkout to a running environment: images, preflight checks, deployment and promotion."""
