#include "kernels.h"

#define KIND "floating-point"

/* Neither is a special value, which a divider would pass straight through. */
#define OPERANDS(format) "fcvt." format ".l ft0, a3; fcvt." format ".w ft1, a3;"

REPEATED(single_chain, 0, "fadd.s ft0, ft0, ft1")
REPEATED(double_chain, 0, "fmadd.d ft0, ft0, ft1, ft1")
REPEATED(doubles, 0, "fmul.d ft0, ft3, ft3; fmul.d ft1, ft3, ft3; fmul.d ft2, ft3, ft3")
REPEATED(move_chain, 0, "fneg.d ft0, ft0")
REPEATED(transfers, 0, "fmv.d.x ft0, a4; fmv.x.d a4, ft0")
REPEATED(conversions, 0, "fcvt.d.l ft0, a1; fcvt.l.d a1, ft0")
REPEATED(comparisons, 0, "flt.d a4, ft0, ft1; add a5, a5, a4")
REPEATED(load_add_store, 0, "fld ft0, 8(a2); fadd.d ft1, ft0, ft0; fsd ft1, 16(a2)")
