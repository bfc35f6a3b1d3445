package dev.singleinstance;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.INTERFACES;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class LayeringTest {

    private static final JavaClasses CODE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.singleinstance");

    @Test
    void callsGoOneWay() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("wiring")
                .definedBy("dev.singleinstance.autoconfigure..")
                .layer("observe")
                .definedBy("..internal.observe")
                .layer("steps")
                .definedBy("..internal.steps")
                .layer("aspect")
                .definedBy("..internal.aspect")
                .layer("jpa")
                .definedBy("..internal.jpa")
                .layer("scheduling")
                .definedBy("..internal.scheduling")
                .layer("job")
                .definedBy("..internal.job")
                .layer("lease")
                .definedBy("..internal.lease")
                .layer("store")
                .definedBy("..internal.store")
                .layer("stores")
                .definedBy("..internal.store.*")
                .layer("shared")
                .definedBy("dev.singleinstance.internal", "dev.singleinstance.internal.sql")
                .whereLayer("observe")
                .mayOnlyAccessLayers("aspect", "job", "lease", "store", "shared")
                .whereLayer("steps")
                .mayOnlyAccessLayers("aspect", "job", "shared")
                .whereLayer("aspect")
                .mayOnlyAccessLayers("jpa", "scheduling", "job", "lease", "shared")
                .whereLayer("jpa")
                .mayNotAccessAnyLayer()
                .whereLayer("scheduling")
                .mayOnlyAccessLayers("job", "shared")
                .whereLayer("job")
                .mayOnlyAccessLayers("lease", "shared")
                .whereLayer("lease")
                .mayOnlyAccessLayers("store", "shared")
                .whereLayer("stores")
                .mayOnlyAccessLayers("store", "shared")
                .whereLayer("store")
                .mayOnlyAccessLayers("shared")
                .whereLayer("shared")
                .mayNotAccessAnyLayer()
                // Jobs reach the store only through the lease layer, but pass these values to it.
                .ignoreDependency(
                        resideInAPackage("..internal.job"),
                        resideInAPackage("..internal.store").and(not(INTERFACES)))
                .check(CODE);
    }

    @Test
    void theApiNeedsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("dev.singleinstance")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("dev.singleinstance", "java..", "org.jspecify..")
                .check(CODE);
    }

    @Test
    void onlyTheRedisStoreUsesSpringDataRedis() {
        noClasses()
                .that()
                .resideOutsideOfPackages("..internal.store.redis", "..autoconfigure")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework.data.redis..")
                .check(CODE);
    }

    /** It is an optional dependency. */
    @Test
    void onlyStepsUseSpringJdbc() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.steps")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.jdbc..")
                .check(CODE);
    }

    /** They are optional too. */
    @Test
    void onlyOnePackageUsesJpaAndHibernate() {
        noClasses()
                .that()
                .resideOutsideOfPackage("..internal.jpa")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework.orm..", "jakarta.persistence..", "org.hibernate..")
                .check(CODE);
    }

    /** Spring Data Redis's connections count as a client library. */
    @Test
    void theRulesKnowNothingOfSpring() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.job", "..internal.lease", "..internal.store..")
                .should()
                .dependOnClassesThat(resideInAPackage("org.springframework..")
                        .and(not(resideInAPackage("org.springframework.data.redis.connection.."))))
                .check(CODE);
    }
}
