package dev.singleinstance.mongodb;

import dev.singleinstance.spi.RowStore;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.data.mongodb.MongoDatabaseFactory;

/** Offers the store {@code mongodb}, in the database that Boot is set up for. */
@AutoConfiguration
public final class MongoStoreAutoConfiguration {

    /** Lazy, so that it needs no database where another store is chosen. */
    @Bean
    @Lazy
    @ConditionalOnMissingBean(name = "mongodbRowStore")
    RowStore mongodbRowStore(MongoDatabaseFactory databases) {
        return new MongoRows(databases.getMongoDatabase());
    }
}
