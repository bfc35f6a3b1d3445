package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.aspect.SingleInstanceAspect;
import dev.singleinstance.internal.aspect.WithLockAspect;
import dev.singleinstance.internal.dashboard.Dashboard;
import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** What a native image must keep: our scripts, page and aspects, and what we reach by name in other libraries. */
final class LockRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("dev/singleinstance/internal/store/redis/*.lua");
        hints.resources().registerPattern("dev/singleinstance/jdbc/*.sql");
        hints.resources().registerPattern(StoreChoice.JDBC_STARTER);
        hints.resources().registerPattern(Dashboard.FILES + "*");
        for (String token : List.of(Dashboard.SERVLET_CSRF, Dashboard.REACTIVE_CSRF)) {
            hints.reflection().registerTypeIfPresent(loader, token, MemberCategory.INVOKE_PUBLIC_METHODS);
        }
        for (String kind : List.of("Bag", "IdentifierBag", "List", "Set", "SortedSet", "Map", "SortedMap")) {
            String collection = "org.hibernate.collection.spi.Persistent" + kind;
            if (ClassUtils.isPresent(collection, loader)) {
                ReflectionUtils.doWithFields(
                        ClassUtils.resolveClassName(collection, loader), hints.reflection()::registerField);
            }
        }
        hints.reflection()
                .registerType(
                        TypeReference.of("org.springframework.jdbc.datasource.ConnectionHolder"),
                        type -> type.withMethod("isTransactionActive", List.of(), ExecutableMode.INVOKE));
        hints.proxies().registerJdkProxy(Connection.class);
        for (String source : List.of(
                StoreConnections.TOMCAT,
                StoreConnections.ROUTING,
                StoreConnections.SINGLE,
                StoreConnections.UNPOOLED,
                StoreChoice.REDIS,
                StoreChoice.JDBC,
                StoreChoice.ETCD,
                "org.slf4j.MDC",
                "org.hibernate.Session",
                "org.springframework.orm.jpa.EntityManagerHolder",
                "reactor.core.publisher.Flux",
                "kotlinx.coroutines.reactor.MonoKt")) {
            hints.reflection().registerTypeIfPresent(loader, source);
        }
        hints.reflection()
                .registerTypeIfPresent(loader, StoreConnections.HIKARI, MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerTypeIfPresent(loader, "com.zaxxer.hikari.HikariConfig", MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerType(Runnable.class, MemberCategory.INVOKE_PUBLIC_METHODS)
                .registerType(Connection.class, MemberCategory.INVOKE_PUBLIC_METHODS);
        for (String manager : List.of("jdbc.datasource.DataSource", "orm.jpa.Jpa")) {
            hints.reflection()
                    .registerType(
                            TypeReference.of("org.springframework." + manager + "TransactionManager"),
                            type -> type.withMethod("getDataSource", List.of(), ExecutableMode.INVOKE));
        }
        hints.reflection()
                .registerType(SingleInstanceAspect.class, MemberCategory.INVOKE_DECLARED_METHODS)
                .registerType(WithLockAspect.class, MemberCategory.INVOKE_DECLARED_METHODS)
                .registerType(
                        TypeReference.of("org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory"),
                        type -> type.withField("configuration"));
    }
}
