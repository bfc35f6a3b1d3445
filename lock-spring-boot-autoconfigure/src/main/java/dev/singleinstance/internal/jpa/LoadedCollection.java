package dev.singleinstance.internal.jpa;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.PersistenceContext;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.collection.CollectionPersister;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A collection that the caller's session has loaded. It is loaded again, and the caller's unsaved additions and removals
 * are repeated on it.
 *
 * <p>Hibernate cannot unload a collection, so its fields are overwritten with those of one that was never loaded. It stays
 * the same object, with new contents behind it, and so a loop that the caller is in goes on undisturbed.
 */
final class LoadedCollection {

    /** An element, with its key if it is in a map. Equal as Hibernate sees it: by id, or by columns. */
    private final class Item {
        private final @Nullable Object key;
        private final @Nullable Object element;

        Item(@Nullable Object key, @Nullable Object element) {
            this.key = key;
            this.element = element;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Item item
                    && Objects.equals(key, item.key)
                    && !FieldMerge.isChanged(type, element, item.element, session);
        }

        @Override
        public int hashCode() {
            // Hibernate's own hash fails on an entity that has no id yet, also inside an embeddable.
            if (element == null || type.isComponentType()) {
                return Objects.hashCode(key);
            }
            return type.isEntityType()
                    ? Objects.hashCode(session.getContextEntityIdentifier(element))
                    : type.getHashCode(element, session.getFactory());
        }
    }

    private final SessionImplementor session;
    private final PersistentCollection<?> collection;
    private final CollectionEntry entry;
    private final CollectionPersister persister;

    /** Of the elements. */
    private final Type type;

    /** The collection as the caller had it. */
    private final PersistentCollection<?> saved;

    @SuppressWarnings("removal") // Only a Type can compare two elements.
    private LoadedCollection(SessionImplementor session, PersistentCollection<?> collection, CollectionEntry entry) {
        this.session = session;
        this.collection = collection;
        this.entry = entry;
        this.persister = requireNonNull(entry.getLoadedPersister());
        this.type = persister.getElementType();
        this.saved = blank();
        copy(collection, saved);
    }

    static List<LoadedCollection> allIn(SessionImplementor session) {
        PersistenceContext context = session.getPersistenceContextInternal();
        List<LoadedCollection> collections = new ArrayList<>();
        context.forEachCollectionEntry(
                (collection, entry) -> {
                    var owner = collection.getOwner() == null ? null : context.getEntry(collection.getOwner());
                    if (collection.wasInitialized()
                            && entry.getLoadedPersister() != null
                            && (collection instanceof Collection || collection instanceof Map)
                            && owner != null
                            && (owner.getStatus() == Status.MANAGED || owner.getStatus() == Status.READ_ONLY)) {
                        collections.add(new LoadedCollection(session, collection, entry));
                    }
                },
                false);
        return collections;
    }

    static void catchUp(List<LoadedCollection> collections, SessionImplementor session) {
        int callersBatch = session.getFetchBatchSize();
        session.setFetchBatchSize(OpenSession.BATCH);
        // Its subselects would repeat a query of the caller's, which may no longer match the same rows.
        session.getPersistenceContextInternal().getBatchFetchQueue().clear();
        try {
            collections.forEach(LoadedCollection::unload);
            collections.forEach(each -> each.collection.forceInitialization());
        } finally {
            session.setFetchBatchSize(callersBatch);
            collections.forEach(LoadedCollection::keepOwnChanges);
        }
    }

    private PersistentCollection<?> blank() {
        return persister.getCollectionSemantics().instantiateWrapper(entry.getLoadedKey(), persister, session);
    }

    /** All but the number by which Hibernate 7 knows the object. */
    private static void copy(PersistentCollection<?> from, PersistentCollection<?> to) {
        ReflectionUtils.doWithFields(
                to.getClass(),
                field -> {
                    ReflectionUtils.makeAccessible(field);
                    field.set(to, field.get(from));
                },
                ReflectionUtils.COPYABLE_FIELDS.and(field -> !field.getName().equals("instanceId")));
    }

    private void unload() {
        copy(blank(), collection);
        collection.setOwner(saved.getOwner());
        collection.setSnapshot(entry.getLoadedKey(), entry.getRole(), null);
        session.getPersistenceContextInternal().getBatchFetchQueue().addBatchLoadableCollection(collection, entry);
    }

    private void keepOwnChanges() {
        List<Item> callers = itemsOf(saved);
        List<Item> loaded = saved.getStoredSnapshot() == null ? callers : itemsOf(saved.getStoredSnapshot());
        if (!collection.wasInitialized() || holds(loaded)) {
            // The caller's iterators work on these contents, so they are replaced only when they are out of date.
            copy(saved, collection);
            return;
        }
        without(loaded, callers).forEach(this::remove);
        List<Item> added = without(callers, loaded);
        // A child with a generated id is inserted at once, so it may be there already.
        (persister.isOneToMany() ? without(added, itemsOf(collection)) : added).forEach(this::add);
    }

    private boolean holds(List<Item> items) {
        List<Item> stored = itemsOf(collection);
        return collection instanceof List
                ? stored.equals(items)
                : stored.size() == items.size() && without(stored, items).isEmpty();
    }

    private void remove(Item item) {
        if (collection instanceof Map<?, ?> map) {
            map.remove(item.key);
            return;
        }
        for (var elements = ((Collection<?>) collection).iterator(); elements.hasNext(); ) {
            if (item.equals(new Item(null, elements.next()))) {
                elements.remove();
                return;
            }
        }
    }

    @SuppressWarnings("unchecked") // The item comes from this collection.
    private void add(Item item) {
        if (collection instanceof Map) {
            ((Map<@Nullable Object, @Nullable Object>) collection).put(item.key, item.element);
        } else {
            ((Collection<@Nullable Object>) collection).add(item.element);
        }
    }

    /** Of a collection, or of its snapshot, which for a set is a map. */
    private List<Item> itemsOf(Object contents) {
        List<Item> items = new ArrayList<>();
        if (contents instanceof Map<?, ?> map) {
            map.forEach((key, element) -> items.add(new Item(collection instanceof Map ? key : null, element)));
        } else {
            ((Collection<?>) contents).forEach(element -> items.add(new Item(null, element)));
        }
        return items;
    }

    /** Counts duplicates, which a list may have. */
    private static List<Item> without(List<Item> items, List<Item> others) {
        Map<Item, Integer> left = new HashMap<>();
        others.forEach(item -> left.merge(item, 1, Integer::sum));
        return items.stream()
                .filter(item -> left.merge(item, -1, Integer::sum) < 0)
                .toList();
    }
}
