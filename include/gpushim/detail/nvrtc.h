/* NVRTC has no system headers. */
#ifndef GPUSHIM_DETAIL_NVRTC_H
#define GPUSHIM_DETAIL_NVRTC_H
#endif
