"""The capacity model behind `plan`, the engine flags and the scaling targets."""
