"""What the terminal and the page call each figure."""

from models.evaluation.summary import AGREEMENTS, FALSE_FINDINGS

THRESHOLDS = ("doubtful", "positive")
TITLES = {
    "auc": "AUC",
    "sensitivity_at_90_specificity": "Sensitivity at 90% specificity",
    **{f"sensitivity_at_{name}": f"Sensitivity, {name}" for name in THRESHOLDS},
    **{f"specificity_at_{name}": f"Specificity, {name}" for name in THRESHOLDS},
    "ap50": "AP50",
    **{
        f"fracture_marked_at_{name}": f"Images with a box on a fracture, {name}"
        for name in THRESHOLDS
    },
    **{
        f"froc_at_{rate}": f"Fractures found at {rate} false findings an image"
        for rate in FALSE_FINDINGS
    },
    "ece": "Expected calibration error",
    "ece_cross_fitted": "Expected calibration error, cross-fitted",
    "not_analysed": "Images not analysed",
    "fractures_in_roi": "Fractures inside the region of interest",
    **{f"{name}_accuracy": f"{name.capitalize()} as labelled" for name in AGREEMENTS},
}
