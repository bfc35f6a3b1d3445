package dev.singleinstance.internal.jpa;

import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.java.spi.FormatMapperBasedJavaType;
import org.jspecify.annotations.Nullable;

/**
 * Merges three values of a field: the caller's, the one that its session loaded, and the one that is stored now, which
 * belongs to the reader. An embeddable is merged field by field. Collections are left to {@link LoadedCollection}.
 */
record FieldMerge(SessionImplementor session, SessionImplementor reader) {

    /** Whether the caller has changed the value since it was loaded. */
    static boolean isChanged(Type type, @Nullable Object value, @Nullable Object loaded, SessionImplementor session) {
        if (value == null || loaded == null) {
            return value != null || loaded != null;
        }
        if (type.isCollectionType()) {
            return value instanceof PersistentCollection<?> collection ? collection.isDirty() : !value.equals(loaded);
        }
        if (type instanceof ComponentType embeddable && value.getClass() == loaded.getClass()) {
            Type[] types = embeddable.getSubtypes();
            Object[] values = embeddable.getPropertyValues(value);
            Object[] loadedValues = embeddable.getPropertyValues(loaded);
            return IntStream.range(0, types.length)
                    .anyMatch(i -> isChanged(types[i], values[i], loadedValues[i], session));
        }
        return !type.isEqual(value, loaded, session.getFactory())
                && !(type instanceof BasicType<?> basic
                        && Objects.deepEquals(inColumn(basic, value), inColumn(basic, loaded)));
    }

    /** A converted or JSON value may have no {@code equals}, and would then differ from every copy of itself. */
    @SuppressWarnings("unchecked")
    private static @Nullable Object inColumn(BasicType<?> type, Object value) {
        return type.getValueConverter() == null
                        && type.getJavaTypeDescriptor() instanceof FormatMapperBasedJavaType<?> json
                ? ((FormatMapperBasedJavaType<Object>) json).toString(value)
                : type.convertToRelationalValue(value);
    }

    /** Whether somebody else has changed the value since it was loaded. */
    boolean differs(Type type, @Nullable Object loaded, @Nullable Object stored) {
        return isChanged(type, stored, loaded, session);
    }

    @Nullable
    Object of(Type type, @Nullable Object value, @Nullable Object loaded, @Nullable Object stored) {
        if (type.isCollectionType() || !differs(type, loaded, stored)) {
            return value;
        }
        if (type instanceof ComponentType embeddable
                && value != null
                && (loaded == null || loaded.getClass() == value.getClass())
                && (stored == null ? isChanged(type, value, loaded, session) : stored.getClass() == value.getClass())) {
            Type[] types = embeddable.getSubtypes();
            @Nullable Object[] values = embeddable.getPropertyValues(value);
            Object[] loadedValues = embeddable.getPropertyValues(loaded);
            Object[] storedValues = embeddable.getPropertyValues(stored);
            for (int i = 0; i < types.length; i++) {
                values[i] = of(types[i], values[i], loadedValues[i], storedValues[i]);
            }
            return embeddable.replacePropertyValues(value, values, session);
        }
        return isChanged(type, value, loaded, session) ? value : forCaller(type, stored);
    }

    /** A copy that refers only to entities of the caller's session. */
    private @Nullable Object forCaller(Type type, @Nullable Object stored) {
        if (stored == null || type.isCollectionType()) {
            return null;
        }
        if (type.isAssociationType()) {
            return session.internalLoad(
                    reader.bestGuessEntityName(stored),
                    reader.getContextEntityIdentifier(stored),
                    Hibernate.isInitialized(stored),
                    false);
        }
        Object copy = type.deepCopy(stored, session.getFactory());
        if (type instanceof ComponentType embeddable) {
            Type[] types = embeddable.getSubtypes();
            @Nullable Object[] values = embeddable.getPropertyValues(copy);
            for (int i = 0; i < types.length; i++) {
                values[i] = forCaller(types[i], values[i]);
            }
            return embeddable.replacePropertyValues(copy, values, session);
        }
        return copy;
    }
}
