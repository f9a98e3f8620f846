find_package(Threads REQUIRED)

wrenlite_layer(dnn_core FOLDER core LINKS third_party::fmt Threads::Threads HOT)
wrenlite_layer(dnn_reference FOLDER reference USES dnn_core HOT)
wrenlite_layer(dnn_cpu FOLDER cpu USES dnn_reference HOT)
