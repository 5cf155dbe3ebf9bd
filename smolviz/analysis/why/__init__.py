"""Why a token is likely, by experiment. Layers and heads count from 0 here."""
