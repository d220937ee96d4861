#include "query/expr/functions/missing.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "query/expr/functions/builtin.h"

namespace dquob::expr {
namespace {

// What these gave would depend on where and when a query ran.
constexpr std::string_view kUnrepeatable[] = {
    "ago",
    "current_date",
    "current_localtime",
    "current_localtimestamp",
    "current_timestamp",
    "gen_random_uuid",
    "get_current_time",
    "get_current_timestamp",
    "getdate",
    "now",
    "rand",
    "random",
    "today",
    "transaction_timestamp",
    "uuid",
    "uuidv4",
    "uuidv7",
};

// These exist under another name.
constexpr Alias kOtherNames[] = {
    {"array_avg", "array_mean"},
    {"array_std", "array_stddev"},
    {"date_format", "strftime"},
    {"from_unixtime", "to_timestamp"},
    {"iif", "if"},
    {"nvl", "coalesce"},
    {"stdev", "stddev"},
};

// What DuckDB has, and a few from other dialects.
constexpr std::string_view kUnsupported =
    "add age aggregate alias apply approx_top_k arbitrary arg_max_null arg_max_nulls_last "
    "arg_min_null arg_min_nulls_last array_aggr array_aggregate array_append array_apply "
    "array_cat array_cosine_distance array_cosine_similarity array_cross_product "
    "array_distance array_distinct array_dot_product array_extract array_filter array_grade_up "
    "array_has_all array_has_any array_indexof array_inner_product array_intersect "
    "array_negative_dot_product array_negative_inner_product array_pop_back array_pop_front "
    "array_position array_prepend array_push_back array_push_front array_reduce array_resize "
    "array_reverse array_reverse_sort array_select array_slice array_sort array_to_json "
    "array_to_string array_to_string_comma_default array_transform array_unique array_value "
    "array_where array_zip bar base64 bin bit_and bit_length bit_or bit_position bit_xor "
    "bitstring bitstring_agg can_cast_implicitly cardinality cast_to_type century col_description "
    "combine constant_or_null count_star create_sort_key currval damerau_levenshtein date_sub "
    "dateadd datesub days_in_month decade decode divide editdist3 element_at encode entropy "
    "enum_code enum_first enum_last enum_range enum_range_boundary equi_width_bins era erf error "
    "even factorial fdiv fill filter finalize flatten fmod format_bytes format_pg_type "
    "format_type formatreadabledecimalsize formatreadablesize from_base64 from_binary from_hex "
    "from_json from_json_strict gamma generate_series generate_subscripts geomean geometric_mean "
    "get_bit get_block_size get_type getvariable grade_up hamming histogram histogram_exact "
    "ilike_escape in_search_path initcap is_histogram_other_bin jaccard jaro_similarity "
    "jaro_winkler_similarity json json_array json_array_length json_contains json_deserialize_sql "
    "json_exists json_group_array json_group_object json_group_structure json_keys "
    "json_merge_patch json_object json_pretty json_quote json_serialize_plan json_serialize_sql "
    "json_structure json_transform json_transform_strict json_type json_valid json_value julian "
    "kahan_sum kurtosis kurtosis_pop left_grapheme length_grapheme levenshtein lgamma like_escape "
    "list_aggr list_aggregate list_any_value list_append list_apply list_approx_count_distinct "
    "list_bit_and list_bit_or list_bit_xor list_cat list_concat list_cosine_distance "
    "list_cosine_similarity list_distance list_distinct list_dot_product list_element "
    "list_entropy list_extract list_filter list_first list_grade_up list_has_all list_has_any "
    "list_histogram list_indexof list_inner_product list_intersect list_kurtosis "
    "list_kurtosis_pop list_last list_mad list_median list_mode list_negative_dot_product "
    "list_negative_inner_product list_pack list_position list_prepend list_product list_reduce "
    "list_resize list_reverse list_reverse_sort list_select list_sem list_skewness list_slice "
    "list_sort list_stddev_pop list_stddev_samp list_string_agg list_transform list_unique "
    "list_value list_var_pop list_var_samp list_where list_zip log1p mad make_time "
    "make_timestamptz make_type map map_concat map_contains map_contains_entry map_contains_value "
    "map_entries map_extract map_extract_value map_from_entries map_keys map_to_pg_oid map_values "
    "md5_number md5_number_lower md5_number_upper millennium mismatches mode multiply nextafter "
    "nextval nfc_normalize normalized_interval not_ilike_escape not_like_escape nth_value "
    "obj_description parse_dirname parse_dirpath parse_duckdb_log_message parse_filename "
    "parse_formatted_bytes parse_path percentile_cont percentile_disc position product range "
    "rank_dense reduce regexp_escape regexp_extract_all regexp_split_to_array "
    "regexp_split_to_table regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope "
    "regr_sxx regr_sxy regr_syy remap_struct replace_type reservoir_quantile right_grapheme "
    "round_even roundbankers row row_to_json sem session_user set_bit setseed sha1 sha256 "
    "shobj_description signbit skewness sleep_ms stats str_split_regex string_split_regex "
    "strip_accents struct_concat struct_contains struct_extract struct_extract_at struct_has "
    "struct_indexof struct_insert struct_keys struct_pack struct_position struct_update "
    "struct_values substring_grapheme subtract sum_no_overflow sumkahan switch "
    "timetz_byte_comparable timezone timezone_hour timezone_minute to_base to_base64 to_binary "
    "to_centuries to_char to_date to_decades to_json to_millennia to_months to_quarters to_weeks "
    "to_years translate txid_current typeof unbin unhex union_extract union_tag union_value "
    "unpivot_list url_decode url_encode user uuid_extract_timestamp uuid_extract_version "
    "vector_type version wavg weighted_avg width_bucket write_log yearweek";

// How the names of whole families start: collations, catalogues, geometry and the like.
constexpr std::string_view kUnsupportedFamilies[] = {"current_", "icu_", "inet_",
                                                     "pg_",      "st_",  "variant_"};

bool IsUnsupported(std::string_view name) {
  const auto is_of = [&](std::string_view family) { return name.starts_with(family); };
  const std::vector<absl::string_view> others =
      absl::StrSplit(ToAbsl(kUnsupported), ' ', absl::SkipEmpty());
  return std::ranges::count(others, ToAbsl(name)) != 0 ||
         std::ranges::any_of(kUnsupportedFamilies, is_of) || name.ends_with("_privilege");
}

}  // namespace

std::optional<std::string> WhyMissing(std::string_view name) {
  if (std::ranges::count(kUnrepeatable, name) != 0) {
    return ", as an answer may not depend on where or when a query runs; use _time, _seq or a "
           "parameter";
  }
  for (const Alias& other : kOtherNames) {
    if (other.name == name) return Cat("; here it is called ", other.meaning, "()");
  }
  if (name == "list_extract" || name == "list_element" || name == "array_extract") {
    return "; write v[i], which counts from 0";
  }
  if (name == "isnull") return "; write x IS NULL, or coalesce(x, otherwise)";
  if (!IsUnsupported(name)) return std::nullopt;
  return "; SQL has it, but dquob does not support it";
}

}  // namespace dquob::expr
