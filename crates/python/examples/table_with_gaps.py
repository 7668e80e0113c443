"""Find the clusters and sources of a table in which a tenth of the cells are missing."""

import numpy as np

from varmix import ICAMixture

# Two groups of rows. In each, two skewed sources drive six columns.
random = np.random.default_rng(0)
groups = [
    random.exponential(size=(400, 2)) @ random.normal(size=(2, 6)) + centre for centre in (0, 15)
]
complete = np.vstack(groups) + 0.05 * random.normal(size=(800, 6))
gaps = random.random(complete.shape) < 0.1
table = np.where(gaps, np.nan, complete)

model = ICAMixture(random_state=0).fit(table)
print(f"{model.n_clusters_} clusters, with {model.n_sources_} sources")
print("The first row's cluster:", model.predict(table)[0])
print("Its sources:", model.transform(table)[0, :2].round(2))

errors = (model.impute(table) - complete)[gaps]
print(f"Typical error in the gaps: {np.median(np.abs(errors)):.2f}")
print("Report:", model.write_report("results/table-with-gaps", table))
