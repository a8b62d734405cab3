//! The status vocabulary: why a series was refused.

macro_rules! statuses {
    ($($variant:ident = $code:literal, $constant:literal, $name:literal;)*) => {
        /// The outcome of a fit. Bad data is refused with one of these, never with a panic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Status {
            $(#[doc = $name] $variant = $code,)*
        }

        /// Code, Python constant and name of every status.
        pub const STATUSES: &[(i64, &str, &str)] = &[$(($code, $constant, $name),)*];
    };
}

statuses! {
    Ok = 300, "FC_OK", "ok";
    EmptySeries = 301, "FC_ERR_EMPTY_SERIES", "empty_series";
    NonFinite = 302, "FC_ERR_NON_FINITE", "non_finite_input";
    DimensionTooLarge = 303, "FC_ERR_DIMENSION_TOO_LARGE", "dimension_too_large";
    LengthMismatch = 304, "FC_ERR_LENGTH_MISMATCH", "length_mismatch";
    Horizon = 305, "FC_ERR_HORIZON", "horizon_unsupported_by_data";
    InsufficientHistory = 306, "FC_ERR_INSUFFICIENT_HISTORY", "insufficient_history";
    ParamRange = 307, "FC_ERR_PARAM_RANGE", "parameter_out_of_range";
    Period = 308, "FC_ERR_PERIOD", "seasonal_period_invalid";
    NoOrigins = 309, "FC_ERR_NO_ORIGINS", "no_complete_backtest_origin";
    WorkBudget = 310, "FC_ERR_WORK_BUDGET", "work_budget_exceeded";
    Method = 311, "FC_ERR_METHOD", "unknown_method";
    NegativeValues = 312, "FC_ERR_NEGATIVE_VALUES", "negative_value_where_nonnegative_required";
    NoDemand = 313, "FC_ERR_NO_DEMAND", "no_positive_demand_observed";
    HierarchyShape = 314, "FC_ERR_HIERARCHY_SHAPE", "hierarchy_shape_invalid";
    Incoherent = 315, "FC_ERR_INCOHERENT", "cannot_reconcile_children_to_parent";
    NoResiduals = 316, "FC_ERR_NO_RESIDUALS", "no_estimable_residual_set";
    LevelRange = 317, "FC_ERR_LEVEL_RANGE", "interval_level_out_of_range";
    SeedRange = 318, "FC_ERR_SEED_RANGE", "seed_or_stream_out_of_range";
    AllUndefined = 319, "FC_ERR_ALL_UNDEFINED", "every_candidate_undefined";
}

/// The name of a status code, or `"unknown"`.
pub fn status_name(code: i64) -> &'static str {
    STATUSES.iter().find(|status| status.0 == code).map_or("unknown", |status| status.2)
}
