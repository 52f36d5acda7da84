#define UNIT 2
