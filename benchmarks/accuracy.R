# Pruned rpart and ctree on each split of patients.csv: their concordance on held-out patients.
suppressMessages({library(survival); library(rpart); library(partykit)})
set.seed(1)
patients <- read.csv("patients.csv")
# rpart refuses a time of zero.
patients$time <- pmax(patients$time, min(patients$time[patients$time > 0]) / 2)
for (name in grep("^category", names(patients))) patients[[name]] <- factor(patients[[name]])
model <- reformulate(grep("^(category|number)", names(patients), value = TRUE), "Surv(time, event)")

scores <- sapply(grep("^held", names(patients)), function(split) {
  training <- patients[patients[[split]] == 0, ]
  test <- patients[patients[[split]] == 1, ]
  judge <- function(risk) concordance(Surv(test$time, test$event) ~ risk, reverse = TRUE)$concordance

  full <- rpart(model, training, control = rpart.control(minbucket = 50, cp = 0, xval = 5))
  pruned <- prune(full, cp = full$cptable[which.min(full$cptable[, "xerror"]), "CP"])
  by_rpart <- judge(predict(pruned, test))

  # ctree tries every grouping of levels, and cannot past 31: give it many levels by their risk.
  residual <- residuals(coxph(Surv(time, event) ~ 1, training))
  for (name in names(Filter(function(column) nlevels(column) > 10, patients))) {
    risk <- tapply(residual, training[[name]], mean)
    training[[name]] <- as.vector(risk[training[[name]]])
    test[[name]] <- as.vector(risk[test[[name]]])
  }
  tree <- ctree(model, training, control = ctree_control(minbucket = 50))
  node <- predict(tree, type = "node")
  ratio <- tapply(training$event, node, sum) / tapply(training$event - residual, node, sum)
  c(by_rpart, judge(as.vector(ratio[as.character(predict(tree, test, type = "node"))])))
})
write.csv(t(scores), "peers.csv", row.names = FALSE)
