package dev.singleinstance.autoconfigure;

import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.beans.factory.BeanFactory;

/** Asking for this bean runs Flyway, Liquibase and {@code spring.sql.init}. */
final class DatabaseMigrations {

    /** For a bean that may create a table or read one. It does not simply depend on them, since a migration may need it. */
    static void runFirst(BeanFactory beans) {
        try {
            var unused = beans.getBean(DatabaseMigrations.class);
        } catch (BeanCreationException e) {
            if (!e.contains(BeanCurrentlyInCreationException.class)) {
                throw e;
            }
        }
    }
}
