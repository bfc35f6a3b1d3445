package dev.singleinstance.autoconfigure;

import dev.singleinstance.internal.aspect.SingleInstanceAspect;
import dev.singleinstance.internal.aspect.WithLockAspect;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;

/** What a native image must keep: our scripts and aspects, and what {@link RedisStoreFactory} reads by reflection. */
final class LockRuntimeHints implements RuntimeHintsRegistrar {

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources().registerPattern("dev/singleinstance/internal/store/redis/*.lua");
        hints.reflection()
                .registerType(SingleInstanceAspect.class, MemberCategory.INVOKE_DECLARED_METHODS)
                .registerType(WithLockAspect.class, MemberCategory.INVOKE_DECLARED_METHODS)
                .registerType(TypeReference.of("io.lettuce.core.RedisClient"), type -> type.withField("redisURI"))
                .registerType(
                        TypeReference.of("io.lettuce.core.cluster.RedisClusterClient"),
                        type -> type.withField("initialUris"))
                .registerType(
                        TypeReference.of("org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory"),
                        type -> type.withField("configuration")
                                .withMethod(
                                        "createRedisURIAndApplySettings",
                                        TypeReference.listOf(String.class, int.class),
                                        ExecutableMode.INVOKE));
    }
}
