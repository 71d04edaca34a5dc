default/StatefulSet/whole: name
default/StatefulSet/partition: name
default/StatefulSet/on-delete: name
default/StatefulSet/ordered: name
default/StatefulSet/parallel: name
