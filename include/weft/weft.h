// The everyday API. Include any header that is not listed here by its own name.
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <weft/batch.h>
#include <weft/buffer.h>
#include <weft/command.h>
#include <weft/component.h>
#include <weft/entity.h>
#include <weft/hierarchy.h>
#include <weft/index.h>
#include <weft/journal.h>
#include <weft/message.h>
#include <weft/name.h>
#include <weft/query.h>
#include <weft/rows.h>
#include <weft/save.h>
#include <weft/snapshot.h>
#include <weft/step.h>
#include <weft/system.h>
#include <weft/view.h>
#include <weft/world.h>

#endif
