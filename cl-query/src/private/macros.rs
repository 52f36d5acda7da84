//! Ties generated enums to this crate's traits.

#[doc(hidden)]
#[macro_export]
macro_rules! __cl_info_key {
    ($key:ty, $group:ty $(,)?) => {
        impl $crate::InfoKey for $key {
            type Group = $group;

            #[inline]
            fn raw(self) -> u32 {
                Self::raw(self)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __cl_info_group {
    ($key:ty, $c_type:literal $(, $value:ty)? $(,)?) => {
        $crate::__cl_info_key!($key, Self);

        impl $crate::InfoGroup for $key {
            const C_TYPE: &'static str = $c_type;
            $(const SHAPES: &'static [(u32, $crate::__private::Shape)] = <$value as $crate::InfoValue>::SHAPES;)?

            #[inline]
            fn key_name(key: u32) -> ::core::option::Option<&'static str> {
                Self::from_raw(key).c_name()
            }

            #[inline]
            fn answer_type(key: u32) -> ::core::option::Option<&'static str> {
                Self::from_raw(key).c_type()
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __cl_enum_result {
    ($name:ty, $raw:ty $(,)?) => {
        $crate::__cl_enum_result!($name, $raw, named);
    };
    ($name:ty, $raw:ty, $to_value:ident) => {
        #[diagnostic::do_not_recommend]
        impl $crate::FromInfo for $name {
            const SIZE: $crate::Size = <$raw as $crate::FromInfo>::SIZE;
            const SHAPE: $crate::__private::Shape = <$raw as $crate::FromInfo>::SHAPE;

            #[inline]
            fn from_info(
                answer: $crate::Answer<'_>,
            ) -> ::core::result::Result<Self, $crate::DecodeError> {
                <$raw as $crate::FromInfo>::from_info(answer).map(Self::from_raw)
            }
        }

        #[diagnostic::do_not_recommend]
        impl $crate::FixedSize for $name {
            const LAYOUT: $crate::Layout = $crate::Layout::of::<$raw>();
        }

        impl $crate::ToValue for $name {
            #[inline]
            fn to_value(&self) -> $crate::Value {
                $crate::__private::$to_value(self)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __cl_flags_result {
    ($name:ty, $raw:ty $(,)?) => {
        $crate::__cl_enum_result!($name, $raw, flag_names);
    };
}

// The feature is this crate's, so the choice cannot be left to the expansion.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __cl_serialize_as_value {
    ($name:ty) => {
        impl $crate::__private::serde::Serialize for $name {
            fn serialize<S>(&self, serializer: S) -> ::core::result::Result<S::Ok, S::Error>
            where
                S: $crate::__private::serde::Serializer,
            {
                $crate::__private::serde::Serialize::serialize(
                    &$crate::ToValue::to_value(self),
                    serializer,
                )
            }
        }
    };
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __cl_serialize_as_value {
    ($name:ty) => {};
}
