"""The load forecasting study."""
