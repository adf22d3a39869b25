"""What MLflow's server and its callers agree on."""

from pathlib import Path

JOB_TAG, PARENT_TAG = "riskmill.job", "mlflow.parentRunId"
VARIANT_TAG, MODEL_TAG = "riskmill.variant", "riskmill.model"
"""The variant whose figures, files and model a run holds, and that model's id."""
ERASE_PATH, WITHDRAW_PATH, RENAME_PATH = "/riskmill/jobs", "/riskmill/withdrawals", "/riskmill/model-names"
# The server runs in its data's folder, since MLflow would misread a ? or a % in a longer path.
DATABASE, ARTIFACTS = Path("mlflow.db"), Path("artifacts")
# Unless told not to, MLflow reports usage, fetches a catalogue, loads pickles and starts 14 job runners.
ENVIRONMENT = {
    "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",  # Or a model would take along the uv project in the working folder.
}
