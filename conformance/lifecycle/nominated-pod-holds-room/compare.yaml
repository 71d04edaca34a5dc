default/victim: name
default/preemptor: name
default/lower: name
default/lower-small: name
default/higher: name
