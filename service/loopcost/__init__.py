"""Forecast what an AI agent will cost, as providers really bill it."""
