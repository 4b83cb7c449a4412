# R's side of the speed benchmarks: Rscript peers.R WORK FILE. It prints the seconds of the work.
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[2])

tree <- function(folds) {
  rpart::rpart(
    survival::Surv(yr_f, diabetes) ~ Age + BMI + SBP + DBP + FPG + Cholesterol + Triglyceride +
      HDL + LDL + Gender + history,
    training,
    control = rpart::rpart.control(
      minbucket = 50, cp = 0, xval = folds, maxsurrogate = 0, maxcompete = 0
    )
  )
}
seconds <- function(work) system.time(work)[["elapsed"]]
set.seed(1)
training <- data[sample(nrow(data), round(0.7 * nrow(data))), ]

cat(switch(arguments[1],
  grow = min(replicate(3, seconds(tree(0)))),
  fit = seconds(tree(5)),
  session = min(replicate(3, seconds({
    read.csv(arguments[2])
    tree(5)
  }))),
  # Two references and the data are three sets of fits; 50 references would be 51.
  gap = suppressWarnings(seconds(
    cluster::clusGap(data, kmeans, K.max = 10, B = 2, d.power = 2, verbose = FALSE)
  )) / 3 * 51
), "\n")
