# The benchmark's public tables, and mclust on one of them.
#
#   Rscript tables.R export FOLDER      writes each table as CSV, with its classes in `label`
#   Rscript tables.R fit FIT SCORE [MODEL...]
#       fits FIT without the models named; prints its CPU time, its clusters, and SCORE's density

export <- function(folder) {
  write <- function(name, package, table, label, without = c()) {
    found <- new.env()
    data(list = table, package = package, envir = found)
    frame <- as.data.frame(found[[table]])
    numbers <- frame[sapply(frame, is.numeric) & !names(frame) %in% c(label, without)]
    frame <- na.omit(cbind(numbers, label = do.call(paste, frame[label])))
    write.csv(frame, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
  }
  write("ais", "sn", "ais", "sex")
  write("banknote", "mclust", "banknote", "Status")
  write("cats", "MASS", "cats", "Sex")
  write("crabs", "MASS", "crabs", c("sp", "sex"), "index")
  write("diabetes", "mclust", "diabetes", "class")
  write("fish", "rrcov", "fish", "Species")
  write("glass", "mlbench", "Glass", "Type")
  write("iris", "datasets", "iris", "Species")
  write("olitos", "rrcov", "olitos", "grp")
  write("penguins", "palmerpenguins", "penguins", "species", "year")
  write("salmon", "rrcov", "salmon", "Origin", "Gender")
  write("satellite", "mlbench", "Satellite", "classes")
  write("thyroid", "mclust", "thyroid", "Diagnosis")
  write("vehicle", "mlbench", "Vehicle", "Class")
  write("vowel", "mlbench", "Vowel", "Class")
  write("wdbc", "mclust", "wdbc", "Diagnosis", "ID")
  write("wines", "sn", "wines", "wine")
}

fit <- function(fitted, scored, ...) {
  suppressMessages(library(mclust))
  set.seed(0)
  rows <- as.matrix(read.table(fitted))
  models <- setdiff(mclust.options("emModelNames"), c(...))
  attempt <- function(models) {
    tryCatch(Mclust(rows, modelNames = models, verbose = FALSE), error = function(error) NULL)
  }
  took <- system.time(best <- attempt(models))
  if (is.null(best)) {
    # One model that fails stops them all, so each is tried alone.
    took <- system.time(fits <- Filter(Negate(is.null), lapply(models, attempt)))
    best <- fits[[which.max(sapply(fits, function(fit) fit$bic))]]
  }
  density <- dens(data = as.matrix(read.table(scored)), modelName = best$modelName,
                  parameters = best$parameters, logarithm = TRUE)
  cat(took[1] + took[2], "\n", best$classification, "\n", mean(density), "\n")
}

arguments <- commandArgs(TRUE)
do.call(arguments[1], as.list(arguments[-1]))
