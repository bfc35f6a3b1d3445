package dev.singleinstance.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.singleinstance.LockRequest;
import dev.singleinstance.SingleInstance;
import dev.singleinstance.internal.endpoint.LocksEndpoint;
import dev.singleinstance.testing.TestApp;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** A store gets UTF-8, in which half of a surrogate pair becomes a question mark. Two names would then share a lock. */
class MalformedNameTest {

    private static final String HALF = "a\uD83D";

    @AutoClose
    private final TestApp app = new TestApp();

    static class Named {
        @SingleInstance(name = "${name:job}")
        void run() {}
    }

    @ParameterizedTest(name = "{index}") // The names cannot be written to an XML report.
    @ValueSource(strings = {HALF, "\uD83Da", "a\uDE00", "\uDE00\uD83D", "\uD83D\uD83D\uDE00"})
    void aRequestIsRefused(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LockRequest.exclusive(name))
                .withMessageContaining("surrogate");
        assertThatIllegalArgumentException().isThrownBy(() -> LockRequest.shared(name));
    }

    @Test
    void aWholePairIsANameLikeAnyOther() {
        String smile = "a\uD83D\uDE00";

        app.with("lock.key-prefix=" + smile, "name=" + smile).start(Named.class);

        assertThat(app.isFree(smile)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"name", "lock.key-prefix", "lock.instance-id"})
    void aSettingStopsTheStart(String property) {
        assertThatThrownBy(() -> app.with(property + "=" + HALF).start(Named.class))
                .hasStackTraceContaining(property)
                .hasStackTraceContaining("which has half of a surrogate pair");
    }

    @Test
    void theEndpointAnswers400() {
        LocksEndpoint endpoint = app.start(LocksEndpoint.class).bean(LocksEndpoint.class);

        assertThat(endpoint.lock(HALF, null).getStatus()).isEqualTo(400);
        assertThat(endpoint.forceRelease(SecurityContext.NONE, HALF, "0123456789abcdef", null)
                        .getStatus())
                .isEqualTo(400);
        assertThat(endpoint.lock("a?", null).getStatus()).isEqualTo(200);
    }
}
