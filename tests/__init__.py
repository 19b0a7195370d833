from app.processes import use_one_blas_thread

use_one_blas_thread()
