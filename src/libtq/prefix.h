/* Included before every source of the library. Visibility hides nothing in a static archive, so
 * each global name in it must begin with tq_, those that it takes from base too. */
#pragma once

#define buffer_free tq_buffer_free
#define buffer_grow tq_buffer_grow
#define buffer_shrink tq_buffer_shrink
#define json_scan_array tq_json_scan_array
#define json_scan_next tq_json_scan_next
#define json_scan_object tq_json_scan_object
#define json_scan_value tq_json_scan_value
#define json_write_integer tq_json_write_integer
#define json_write_string tq_json_write_string
