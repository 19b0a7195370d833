from app.kernel_cache import use_kernel_cache
from app.processes import use_one_blas_thread

use_one_blas_thread()
use_kernel_cache()
