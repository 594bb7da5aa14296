#include "record/change.h"
