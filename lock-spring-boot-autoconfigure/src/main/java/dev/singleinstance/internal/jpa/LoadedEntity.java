package dev.singleinstance.internal.jpa;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer.UNFETCHED_PROPERTY;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** An entity in the caller's session. Each field that the caller has not changed takes the value that its row has now. */
final class LoadedEntity {

    private final SessionImplementor session;
    private final Object entity;
    private final EntityEntry entry;
    private final EntityPersister persister;
    private final Type[] types;
    private final @Nullable Object[] values;

    /** Hibernate's own array, against which a flush finds changes. A read-only entity has none, and so no changes. */
    private final @Nullable Object[] loaded;

    private final boolean changed;

    private LoadedEntity(SessionImplementor session, Object entity, EntityEntry entry) {
        this.session = session;
        this.entity = entity;
        this.entry = entry;
        this.persister = entry.getPersister();
        this.types = persister.getPropertyTypes();
        this.values = persister.getValues(entity);
        this.loaded = requireNonNullElse(entry.getLoadedState(), values.clone());
        this.changed = !entry.isReadOnly()
                && IntStream.range(0, types.length)
                        .anyMatch(i -> persister.getPropertyVersionability()[i]
                                && loaded[i] != UNFETCHED_PROPERTY
                                && FieldMerge.isChanged(types[i], values[i], loaded[i], session));
    }

    /** Without those that the caller has removed, or has added and not flushed. */
    static List<LoadedEntity> allIn(SessionImplementor session) {
        List<LoadedEntity> entities = new ArrayList<>();
        for (Map.Entry<Object, EntityEntry> each :
                session.getPersistenceContextInternal().reentrantSafeEntityEntries()) {
            EntityEntry entry = each.getValue();
            if ((entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
                    && entry.isExistsInDatabase()
                    && Hibernate.isInitialized(each.getKey())) {
                entities.add(new LoadedEntity(session, each.getKey(), entry));
            }
        }
        return entities;
    }

    /** Reads a copy of each in the other session, and returns those whose row is gone. */
    @SuppressWarnings("removal") // Hibernate 6 lacks findMultiple.
    static List<LoadedEntity> catchUp(List<LoadedEntity> entities, SessionImplementor reader) {
        List<LoadedEntity> deleted = new ArrayList<>();
        entities.stream()
                .collect(groupingBy(each -> each.persister.getEntityName()))
                .forEach((name, ofOneKind) -> {
                    List<@Nullable Object> copies = reader.byMultipleIds(name)
                            .withBatchSize(OpenSession.BATCH)
                            .multiLoad(ofOneKind.stream()
                                    .map(each -> each.entry.getId())
                                    .toList());
                    for (int i = 0; i < copies.size(); i++) {
                        Object copy = copies.get(i);
                        if (copy == null) {
                            deleted.add(ofOneKind.get(i));
                        } else {
                            ofOneKind.get(i).catchUpWith(Hibernate.unproxy(copy), reader);
                        }
                    }
                });
        return deleted;
    }

    /** Makes {@code find} answer null. One with unsaved changes stays, so that its flush fails and does not drop them. */
    void forget() {
        if (changed) {
            return;
        }
        // Hides its parents from the cascade, since they still exist.
        int[] references = IntStream.range(0, types.length)
                .filter(i -> types[i].isEntityType() && values[i] != UNFETCHED_PROPERTY)
                .toArray();
        IntStream.of(references).forEach(i -> persister.setValue(entity, i, null));
        session.detach(entity);
        IntStream.of(references).forEach(i -> persister.setValue(entity, i, values[i]));
    }

    private void catchUpWith(Object copy, SessionImplementor reader) {
        EntityEntry ofCopy =
                requireNonNull(reader.getPersistenceContextInternal().getEntry(copy));
        @Nullable Object[] row = requireNonNullElse(ofCopy.getLoadedState(), persister.getValues(copy));
        FieldMerge merge = new FieldMerge(session, reader);
        for (int i = 0; i < types.length; i++) {
            if (loaded[i] == UNFETCHED_PROPERTY || i == versionPosition()) {
                continue;
            }
            Object stored = row[i] == UNFETCHED_PROPERTY
                    ? ((LazyPropertyInitializer) persister)
                            .initializeLazyProperty(persister.getPropertyNames()[i], copy, reader)
                    : row[i];
            if (!types[i].isCollectionType() && merge.differs(types[i], loaded[i], stored)) {
                Object before = loaded[i];
                persister.setValue(entity, i, merge.of(types[i], values[i], before, stored));
                loaded[i] = merge.of(types[i], types[i].deepCopy(before, session.getFactory()), before, stored);
            }
        }
        if (persister.isVersioned() && !mustKeepItsVersion()) {
            takeVersion(requireNonNull(ofCopy.getVersion()));
        }
    }

    private int versionPosition() {
        return persister.isVersioned()
                ? persister.getVersionMapping().getVersionAttribute().getStateArrayPosition()
                : -1;
    }

    /** What the caller decided from an old version must still fail its optimistic lock. */
    private boolean mustKeepItsVersion() {
        return changed
                || entry.getLockMode() == LockMode.OPTIMISTIC
                || entry.getLockMode() == LockMode.OPTIMISTIC_FORCE_INCREMENT;
    }

    private void takeVersion(Object version) {
        if (version.equals(entry.getVersion())) {
            return;
        }
        if (entry.isReadOnly()) {
            persister.setValue(entity, versionPosition(), version);
            return;
        }
        // Hibernate's only way to set a version also notes a row lock, which was not taken.
        LockMode mode = entry.getLockMode();
        entry.forceLocked(entity, version);
        entry.setLockMode(mode);
    }
}
