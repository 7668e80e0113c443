"""How well the public visual fields can be diagnosed by classifiers that are told the answers."""

from statistics import mean, stdev

import pandas as pd
from measure import DATA, Bench, Tables
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SPECIFICITY = 0.99
SEEDS = range(5)


def measure(bench: Bench) -> Tables:
    """Each classifier's sensitivity on subjects that it has not seen."""
    fields = pd.read_csv(DATA / "visual_fields.csv")
    subjects, positive = fields.pop("subject"), fields.pop("diagnosis") == "glaucoma"
    classifiers = {
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "Random forest": RandomForestClassifier(random_state=0),
    }
    table = [["Classifier", "Sensitivity", "Its standard deviation over seeds", "AUC"]]
    for name, classifier in classifiers.items():
        sensitivities, areas = [], []
        for seed in SEEDS:
            folds = StratifiedGroupKFold(10, shuffle=True, random_state=seed)
            scores = cross_val_predict(
                classifier, fields, positive, groups=subjects, cv=folds, method="predict_proba"
            )[:, 1]
            false, true, _ = roc_curve(positive, scores)
            sensitivities.append(true[false <= 1 - SPECIFICITY].max())
            areas.append(roc_auc_score(positive, scores))
        figures = mean(sensitivities), stdev(sensitivities), mean(areas)
        table.append([name, *(f"{figure:.2f}" for figure in figures)])
    return {"diagnosis": table}
