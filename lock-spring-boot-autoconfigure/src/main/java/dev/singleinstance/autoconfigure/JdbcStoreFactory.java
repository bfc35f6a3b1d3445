package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.Timekeeper;
import dev.singleinstance.internal.store.LockStore;
import dev.singleinstance.internal.store.jdbc.ConnectionSource;
import dev.singleinstance.internal.store.jdbc.JdbcStore;
import dev.singleinstance.internal.transaction.JdbcJoiner;
import dev.singleinstance.internal.transaction.ScheduleWriter;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Makes the SQL store from one of the application's data sources. Loaded only when that store is chosen. */
final class JdbcStoreFactory {

    private static final BeanChoice DATA_SOURCE = new BeanChoice(
            "jdbc.data-source",
            DataSource.class,
            "DataSource",
            "Locks need",
            "Set spring.datasource.url and leave Boot's DataSource auto-configuration on, or define a DataSource bean.");

    private JdbcStoreFactory() {}

    static ScheduleWriter.Joiner joiner(
            JdbcStore store, LockProperties properties, ConfigurableListableBeanFactory beans) {
        return new JdbcJoiner(
                store,
                SingletonSupplier.of(() -> beans.getBean(
                        DATA_SOURCE.nameIn(beans, properties.jdbc().dataSource()), DataSource.class)));
    }

    static LockStore create(
            LockProperties properties, String prefix, Timekeeper time, ConfigurableListableBeanFactory beans) {
        SingletonSupplier<StoreConnections> connections = SingletonSupplier.of(() -> {
            String name = DATA_SOURCE.nameIn(beans, properties.jdbc().dataSource());
            return new StoreConnections(name, beans.getBean(name, DataSource.class), properties.timeout());
        });
        try {
            var unused = connections.obtain();
        } catch (BeanCreationException e) {
            // The data source may depend on a bean that has a job, such as the class that declares it. In that case it
            // is looked up again for the first connection.
            if (!e.contains(BeanCurrentlyInCreationException.class)) {
                throw e;
            }
        }
        DatabaseMigrations.runFirst(beans);
        return new JdbcStore(
                new ConnectionSource() {
                    @Override
                    public Connection open() throws SQLException {
                        return connections.obtain().open();
                    }

                    @Override
                    public boolean isShared() {
                        return connections.obtain().isShared();
                    }
                },
                prefix,
                properties.jdbc().tables(),
                properties.timeout(),
                time);
    }
}
