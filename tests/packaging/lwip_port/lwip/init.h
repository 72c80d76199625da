/* Stands in for lwIP's header of this name. */
#define LWIP_VERSION_MAJOR 2
#define LWIP_VERSION_MINOR 2
#define LWIP_VERSION_REVISION 1
