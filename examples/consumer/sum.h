#ifndef SUM_H
#define SUM_H

/* Adds up 1 to 1000 on a device, prints the result, and returns 0 if that is right. */
int print_sum(void);

#endif
