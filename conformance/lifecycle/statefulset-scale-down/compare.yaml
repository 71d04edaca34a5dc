default/StatefulSet/ordered: name
default/StatefulSet/parallel: name
