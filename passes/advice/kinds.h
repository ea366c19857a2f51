/* The kinds of advice, in the order in which they run. */
#ifndef DXI_ADVICE_KINDS_H
#define DXI_ADVICE_KINDS_H

#include "passes/advice/advice.h"

/* For a graph with errors, gives a conflict of requirements a help if other names on the inputs end it. */
void dxi_advise_on_errors(dxi_advisor *advisor);

/* These three take a graph with no errors, and add to `explained`. */
void dxi_advise_on_shared_names(dxi_advisor *advisor);
void dxi_advise_on_frozen_sizes(dxi_advisor *advisor);
void dxi_advise_on_folded_batch(dxi_advisor *advisor);

void dxi_advise_on_declarations(dxi_advisor *advisor);
void dxi_advise_on_external_constants(dxi_advisor *advisor);

#endif
