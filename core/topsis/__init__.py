"""TOPSIS: ranking by the distances from the safest and the riskiest row imaginable."""
